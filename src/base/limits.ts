const KiB = 1024
const MiB = 1024 * KiB

/** Every bound on what a caller can make the guard hold or compute. `docs/reference/limits.md` lists them. */
export const LIMITS = {
  bodyBytes: MiB,
  jsonDepth: 64,
  /** Under the platform's 2 MB, with room for the key. */
  rowBytes: 1_900_000,
  stepBytes: 1.5 * MiB,
  /** Counted, never timed: a deployed Worker's clock stands still while it computes. */
  work: 1_000_000,
  expressionLength: 4 * KiB,
  patternLength: KiB,
  messageLength: 2000,
  resourceLength: 4 * KiB,
  /** The schema library's formats are backtracking expressions, safe only on short text. */
  formattedLength: 2 * KiB,
  stepsPerRun: 10_000,
  /** People answer these one by one. */
  pendingPerRun: 100,
  eventsPerRun: 10_000,
  runBytes: 32 * MiB,
  membersPerRun: 64,
  /** Children, and their children. They may all end in one transaction. */
  descendantsPerRun: 100,
  /** A run's row holds its audience, and is written at every step. */
  audienceSize: 1000,
  /** Every decision that could use a grant reads all of its principal's that are neither revoked nor expired. */
  grantsPerPrincipal: 200,
  batchSize: 64,
  lessonBytes: 4 * KiB,
  lessonsInReview: 100,
  /** Each directory change calls every one of a tenant's objects. */
  logsPerTenant: 256,
  /** How many ledger accounts of one budget or grant a status reads. */
  accountsShown: 1000,
  pageItems: 200,
  pageBytes: 4 * MiB,
  proofBytes: 8 * MiB,
  waitSeconds: 60,
  unsealedBytes: 256 * MiB,
  sealSeconds: 30,
  /** For each principal, on one object. */
  sockets: 128,
  framesInFlight: 64,
  /** Room for a screenshot of 1 MB in base64. */
  upstreamReplyBytes: 1400 * KiB,
  upstreamSeconds: 120,
  /** Cloudflare lets a request open six connections, and queues the rest where their timeouts would run on. */
  connections: 6,
  /** The Worker holds several copies of a batch's reply while it sends it. */
  batchReplyBytes: 24 * MiB,
} as const
