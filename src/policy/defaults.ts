/** Defaults that a diff or a view needs too. Were they to differ from the guard's, a loosening could go unreported. */
export const DEFAULTS = { quorum: 1, approvalTtl: '1h', maxGrantTtl: '2h', rollbackWithin: '24h' } as const
