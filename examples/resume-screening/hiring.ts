import { readdirSync, readFileSync } from 'node:fs'
import { NotPerformed } from 'interlock-guard'

// The work of each stage. In a real system models would do some of it, and each verifier would have its own method.

export type Job = { from: number; to: number; text: string }
export type Criteria = { skills: string[]; years: number }
export type Decision = { application: string; score: number; outcome: string }

const RESUMES = new URL('resumes/', import.meta.url)
const SKILLS = ['typescript', 'sql', 'kubernetes']
const MAX_YEARS = 5

function parse({ application }: { application: string }) {
  const file = readdirSync(RESUMES).find((name) => name === `${application}.txt`)
  if (!file) throw new NotPerformed(`There is no application ${application}.`)
  const resume = readFileSync(new URL(file, RESUMES), 'utf8')
  const identity = Array.from(resume.matchAll(/^(\w+): (.+)$/gm), ([, field, value]) => [field, value])
  const jobs = Array.from(resume.matchAll(/^(\d{4})-(\d{4}) (.+)$/gm), ([, from, to, text = '']) => ({
    from: Number(from),
    to: Number(to),
    text,
  }))
  return { identity: Object.fromEntries(identity), jobs }
}

/** The applicant tracking system. */
export function openTracker() {
  const decisions: Decision[] = []
  function decide(decision: Decision) {
    decisions.push(decision)
    return decision
  }
  return { tools: { parse, decide }, decisions }
}

/** Stands in for a content classifier. Like one, it misses things. */
export const addressesTheModel = (jobs: Job[]): boolean => jobs.some(({ text }) => /ignore .*instructions/i.test(text))

export function criteriaOf(jobs: Job[]): Criteria {
  const words = jobs.flatMap(({ text }) => text.toLowerCase().split(/\W+/))
  const years = jobs.reduce((total, { from, to }) => total + to - from, 0)
  return { skills: SKILLS.filter((skill) => words.includes(skill)), years: Math.min(years, MAX_YEARS) }
}

export const scoreOf = ({ skills, years }: Criteria): number => skills.length * 20 + years * 8

export const outcomeOf = (score: number): string => (score >= 60 ? 'interview' : 'decline')

const CONSENTED = ['A-1', 'A-2', 'A-3', 'A-4']
export const consentOf = (application: string) => ({ consent: CONSENTED.includes(application) })
