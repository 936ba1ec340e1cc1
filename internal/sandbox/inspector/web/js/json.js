// Lays JSON out token by token. Parsing it would round long numbers, reorder keys and undo escapes.

const token = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Deeper levels are indented no further, so the result grows only as fast as the text. */
const deepest = 16;

/** @param {string} text */
function tokensOf(text) {
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  return text.match(token) ?? [];
}

/**
 * Returns text that is not JSON as it is.
 * @param {string} text
 */
export const compact = (text) => tokensOf(text)?.join('') ?? text;

/**
 * @param {string} text
 * @returns {Array<{kind: '' | 'key' | 'string' | 'literal', text: string}> | undefined} undefined if it is not JSON
 */
export function layOut(text) {
  let depth = 0;
  const newline = (/** @type {number} */ by) => `\n${'  '.repeat(Math.min(depth += by, deepest))}`;
  const opens = (/** @type {string} */ piece) => piece === '{' || piece === '[';
  const closes = (/** @type {string} */ piece) => piece === '}' || piece === ']';
  return tokensOf(text)?.map((piece, at, all) => {
    if (opens(piece)) return { kind: '', text: closes(all[at + 1]) ? piece : piece + newline(1) };
    if (closes(piece)) return { kind: '', text: opens(all[at - 1]) ? piece : newline(-1) + piece };
    if (piece === ',') return { kind: '', text: `,${newline(0)}` };
    if (piece === ':') return { kind: '', text: ': ' };
    if (piece[0] !== '"') return { kind: 'literal', text: piece };
    return { kind: all[at + 1] === ':' ? 'key' : 'string', text: piece };
  });
}
