// Prints a request as Node programs do, with a form feed between prints.
const { format, inspect } = require('node:util');

/** @type {Record<string, string>} */
const headers = JSON.parse(process.argv[2]);
/** @type {string} */
const raw = process.argv[3];

process.stdout.write([
  format('Headers:', headers, '\nBody:', raw),
  format({ headers, rawBody: raw }),
  format({ headers, body: JSON.parse(raw) }),
  inspect({ headers, body: JSON.parse(raw) }, { colors: true }),
  format(Object.entries(headers).flat(), '\n', JSON.stringify(JSON.parse(raw), null, 2)),
  format(Object.entries(headers).flat(), raw),
  JSON.stringify({ level: 30, req: { headers }, body: Buffer.from(raw) }),
  JSON.stringify({ message: JSON.stringify({ headers, body: raw }) }),
].join('\f'));
