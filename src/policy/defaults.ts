/** Defaults that a diff or a view needs too. Were they to differ from the guard's, a loosening could go unreported. */
export const DEFAULTS = { maxGrantTtl: '2h', rollbackWithin: '24h' } as const
