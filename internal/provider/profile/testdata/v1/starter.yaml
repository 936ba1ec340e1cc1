# A paydrill profile. Work down it with the provider's page on webhooks beside you, then:
#
#   paydrill providers verify captured-request.txt --provider ./acme.yaml --secret-file secret.txt
#   paydrill check http://localhost:3000/webhook --provider ./acme.yaml --secret-file secret.txt
#
# docs/profiles.md describes every key.
version: 1
name: acme
summary: Payments by acme

# Which bytes the secret stands for. Most providers use it as text, prefix and all.
secret:
  encoding: text # or hex, or base64
  # prefix: whsec_
  # strip_prefix: true

signature:
  algorithm: hmac-sha256 # or hmac-sha512, hmac-sha1, sha256, sha512, sha1, md5, rsa-sha256, rsa-sha512, ed25519
  # Holes: {body} {timestamp} {header:NAME} {query:NAME} {field:PATH}, and {secret} for a plain hash.
  signed: "{timestamp}.{body}"
  encoding: hex # or base64
  header: X-Signature
  prefix: sha256=
  # For a header such as "t=1,v1=ab", give the signature and the timestamp that one header,
  # each its own prefix, and both this separator:
  # separator: ","
  # overlap: 24h # after a rotation the old secret signs too, for this long

# Remove this section if the provider signs no time.
timestamp:
  header: X-Timestamp
  format: unix-seconds # or unix-milliseconds, iso-8601, iso-8601-seconds
  window: 5m # remove it if the provider sets no limit
  # allow_future: true # only old timestamps must be refused

# Holes: {event} {eventId} {paymentId} {attempt} {retries} {requestId}.
headers:
  X-Event-Type: "{event}"

# Leave out what the provider does not say: paydrill then assumes it, and lists it as assumed.
# delivery:
#   deadline: 10s
#   waits: [1m, 10m, 1h, 6h]
#   resign: true # false if a retry repeats the same bytes
#   success: [200] # any 2xx by default

# Paste a real body here, as JSON or YAML.
body:
  id: evt_1
  type: "{event}"
  created_at: "2026-09-21T14:13:20.250Z"
  data:
    id: pay_1
    status: succeeded
    amount: 125000
    currency: COP

# Where that body has the values that change with each event.
fields:
  type: type
  event_id: id
  payment_id: data.id
  amount: data.amount
  times: {created_at: iso-8601}

ids:
  event: evt_{hex:24}
  payment: pay_{alnum:16}

# Outcomes: settled, failed, reversed, expired, unknown. Keep those that the provider has.
events:
  - name: payment.succeeded
    outcome: settled
    # variants:
    #   - default
    #   - {name: no-amount, about: with no amount, remove: [data.amount]}
  - name: payment.failed
    outcome: failed
    set: {data.status: failed}
  - name: payment.refunded
    outcome: reversed
    set: {data.status: refunded}

dedupe: "{field:id}"

# Judge a check harder or softer, or leave it out. "paydrill checks --provider ./acme.yaml" lists them.
# levels:
#   - {checks: duplicate/once-*, level: should, why: The provider only advises dedupe.}

# Your own guesses, so that a reader can tell them from the provider's word.
assumed: []
