// Works out the steps of an event's timeline: the attempts made, and those still to come.

/** @typedef {import('./types.js').Attempt} Attempt */
/** @typedef {import('./types.js').StoredEvent} StoredEvent */

/**
 * @typedef {object} Step
 * @property {number} number
 * @property {number} at schedule time, in milliseconds
 * @property {number} waitMs since the step before, or since the event
 * @property {boolean} redelivery someone asked for it, which starts the schedule again
 * @property {Attempt} [attempt] none if it is still to come
 */

/**
 * @param {StoredEvent} event
 * @param {number[]} waitsMs the provider's wait after each failure
 * @returns {Step[]}
 */
export function stepsOf(event, waitsMs) {
  /** @type {Step[]} */
  const steps = [];
  const attempts = event.attempts ?? [];
  let before = Date.parse(attempts[0]?.number > 1 ? attempts[0].at : event.createdAt);
  let tries = 0;
  let delivered = false;

  /** @type {(number: number, at: number, attempt?: Attempt) => void} */
  const add = (number, at, attempt) => {
    const isCopy = attempt?.fault === 'duplicate';
    const waitMs = Math.max(0, at - before);
    // The schedule never sends early, nor after a success or its own end.
    const redelivery = !isCopy && tries > 0 && (delivered || tries > waitsMs.length || waitMs < waitsMs[tries - 1] - 1);
    steps.push({ number, at, waitMs, redelivery, attempt });
    if (!isCopy) [tries, delivered, before] = [redelivery ? 1 : tries + 1, attempt?.ok ?? false, at];
  };

  for (const attempt of attempts) add(attempt.number, Date.parse(attempt.at), attempt);
  if (event.status === 'pending' && event.nextAttemptAt) {
    let number = event.attemptCount + 1;
    add(number, Date.parse(event.nextAttemptAt));
    while (tries <= waitsMs.length) add(++number, before + waitsMs[tries - 1]);
  }
  return steps;
}

/**
 * Names an attempt in a link. A duplicate has the number of the attempt that it copies.
 * @param {Attempt} attempt
 */
export const nameOf = ({ number, fault }) => (fault === 'duplicate' ? `${number}b` : String(number));
