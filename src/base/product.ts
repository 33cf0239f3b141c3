/** How the product names itself to other programs. A test keeps the version equal to the package's. */
export const PRODUCT = { name: 'interlock', version: '0.1.0' } as const
