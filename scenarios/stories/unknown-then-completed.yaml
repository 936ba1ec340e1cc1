version: 1
title: A payment that was unknown can still complete
about: The bank does not answer, and confirms later. Unknown is not final.
provider: alibanca
check: order/settlement-after-unknown
steps:
  - emit: unknown
  - expect: {response: accepted}
  - emit: completed
  - expect: {response: accepted, state-like: settled, effects-at-most: [unknown, settled]}
