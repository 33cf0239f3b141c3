import { type CelEnv, type CelFunc, CelScalar, celEnv, celFunc, celMethod, isCelError, objectType } from '@bufbuild/cel'
import { create, fromJson } from '@bufbuild/protobuf'
import type { ReflectMessage } from '@bufbuild/protobuf/reflect'
import { DurationSchema, type Timestamp, TimestampSchema, timestampMs } from '@bufbuild/protobuf/wkt'
import { Cache } from '../../base/cache'
import { DAY, SECOND } from '../../base/duration'
import type { Meter } from '../work'

const { INT, STRING } = CelScalar
const TIMESTAMP = objectType(TimestampSchema)

/** Each reads a date whose UTC fields show the local time. */
const FIELDS: Readonly<Record<string, (local: Date) => number>> = {
  getFullYear: (local) => local.getUTCFullYear(),
  getMonth: (local) => local.getUTCMonth(),
  getDate: (local) => local.getUTCDate(),
  getDayOfMonth: (local) => local.getUTCDate() - 1,
  getDayOfWeek: (local) => local.getUTCDay(),
  getDayOfYear: (local) => Math.floor((local.getTime() - new Date(local).setUTCMonth(0, 1)) / DAY),
  getHours: (local) => local.getUTCHours(),
  getMinutes: (local) => local.getUTCMinutes(),
  getSeconds: (local) => local.getUTCSeconds(),
  getMilliseconds: (local) => local.getUTCMilliseconds(),
}

const OFFSET = /^(?:GMT)?(?:([+−-]?)(\d\d):(\d\d)(?::(\d\d))?)?$/
const ZONE_LOOKUP_WORK = 500
const zones = new Cache<Intl.DateTimeFormat>(64)

/** Milliseconds ahead of UTC, for a zone such as `Europe/Paris` or `-05:00`. */
function offsetOf(zone: string, time: number): number {
  const [written, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(zone) ?? []
  if (written) return (sign && sign !== '+' ? -SECOND : SECOND) * (+hours * 3600 + +minutes * 60 + +seconds)
  const format =
    zones.get(zone) ?? zones.set(zone, new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' }))
  return offsetOf(format.formatToParts(time).find(({ type }) => type === 'timeZoneName')?.value ?? '', time)
}

/** The library's versions depend on the machine's own zone, and can be a day out in the hour after midnight. */
export const calendarFunctions = (meter: () => Meter): CelFunc[] =>
  Object.entries(FIELDS).flatMap(([name, field]) => [
    celMethod(name, TIMESTAMP, [], INT, function () {
      return BigInt(field(new Date(timestampMs(this.message as Timestamp))))
    }),
    celMethod(name, TIMESTAMP, [STRING], INT, function (zone) {
      meter().spend(ZONE_LOOKUP_WORK)
      const time = timestampMs(this.message as Timestamp)
      return BigInt(field(new Date(time + offsetOf(zone, time))))
    }),
  ])

/** The years 1 to 9999. */
const [FIRST_SECOND, LAST_SECOND] = [-62_135_596_800n, 253_402_300_799n]
/** Made on first use, which most policies never come to. */
let standard: CelEnv | undefined

/** The library reads a number as milliseconds, 30 February as a day in March, and '' as no time at all. */
export const timeConversions: CelFunc[] = [
  celFunc('timestamp', [INT], TIMESTAMP, (seconds) => {
    if (seconds < FIRST_SECOND || seconds > LAST_SECOND) throw new Error('the number of seconds is out of range')
    return create(TimestampSchema, { seconds })
  }),
  celFunc('timestamp', [STRING], TIMESTAMP, (text) => {
    const [time, day] = [fromJson(TimestampSchema, text), text.slice(0, 10)]
    if (!new Date(day).toISOString().startsWith(day)) throw new Error('there is no such day')
    return time
  }),
  celFunc('duration', [STRING], objectType(DurationSchema), (text) => {
    standard ??= celEnv()
    const duration = /\d/.test(text) ? standard.funcs.find('duration')?.call(0, undefined, [text]) : undefined
    if (duration === undefined) throw new Error('the text is not a duration')
    if (isCelError(duration)) throw duration
    return duration as ReflectMessage
  }),
]
