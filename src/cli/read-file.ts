import { readFile } from 'node:fs/promises'
import { buffer } from 'node:stream/consumers'
import { decodeText } from '../base/json'
import { messageOf } from '../base/problem'

/** A user's file as text, without its byte order mark. `-` is standard input. */
export async function readText(path: string): Promise<string> {
  try {
    return decodeText(path === '-' ? await buffer(process.stdin) : await readFile(path))
  } catch (error) {
    throw new Error(`Cannot read ${path}: ${messageOf(error)}`)
  }
}
