version: 1
title: Events go on after the key is rotated
about: The provider publishes a new key and signs with it. The receiver must fetch the JWKS again, at once or on a retry.
provider: alibanca
check: keys/rotation
steps:
  - emit: settled
    payment: before
  - expect: {response: accepted}
    payment: before
  - key: rotate
  - emit: settled
    payment: after
  - retry: unaccepted
  - expect: {status: published, like: settled}
    payment: after
