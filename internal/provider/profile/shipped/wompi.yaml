version: 1
name: wompi
summary: Wompi's transaction events in Colombia

variables:
  environment:
    default: test
    choices: [test, prod]
    about: The environment of each event.
  upper_case:
    default: "false"
    choices: ["false", "true"]
    about: Send the checksum in capitals, as the example in Wompi's documentation has it.

signature:
  algorithm: sha256
  signed: "{fields:signature.properties@data}{timestamp}{secret}"
  encoding: hex
  upper_case: ${upper_case}
  field: signature.checksum
  also:
    - header: X-Event-Checksum

timestamp:
  field: timestamp
  format: unix-seconds

delivery:
  deadline: 10s
  waits: [30m, 2h30m, 21h] # so 30 minutes, 3 hours and 24 hours after the first attempt
  resign: false
  success: [200]

ids:
  payment: "{digits:5}-{digits:10}-{digits:5}"
  event: "{number}" # never sent: it names the event in the sandbox

money:
  currency: COP
  unit: minor
  whole: true
  least: {COP: 1500}
  most: {COP: 30000000}
  mode: ${environment}

life:
  second_payments: by-payer
  mismatches: true
  other_apps: true

fields:
  type: event
  payment_id: data.transaction.id
  object: data.transaction
  amount: data.transaction.amount_in_cents
  times: {sent_at: iso-8601}
  personal: [data.transaction.customer_email, data.transaction.customer_data, data.transaction.shipping_address, data.transaction.payment_method]

objects:
  - name: transaction
    id: "{paymentId}"
    body: &transaction
      id: 12345-1790000000-10001
      amount_in_cents: 5000000
      reference: "{reference}"
      customer_email: cliente@example.com
      currency: "{currency}"
      payment_method_type: NEQUI
      redirect_url: null
      status: PENDING
      shipping_address: null
      payment_link_id: null
      payment_source_id: null
      payment_method: {type: NEQUI, phone_number: "3991111111"}
      created_at: "{created:iso-8601}"
      finalized_at: null
      status_message: null
      customer_data: null
      billing_data: null
    after:
      settled: {finalized_at: "{now:iso-8601}"}
      failed: {finalized_at: "{now:iso-8601}", status_message: La transacción fue rechazada}

body:
  event: transaction.updated
  data: {transaction: {}}
  environment: "{ifLive:prod/test}"
  signature:
    properties: [transaction.id, transaction.status, transaction.amount_in_cents]
    checksum: ""
  timestamp: 1790000000
  sent_at: "2026-09-21T14:13:20.000Z"

# All are transaction.updated, so events are named after their status.
events:
  - name: approved
    outcome: settled
    object: transaction
    set: {data.transaction.status: APPROVED}
    variants:
      - default
      - name: other-properties
        about: with another list of signed properties, which Wompi says may change with any event
        assumed: this particular list
        set:
          signature.properties: [transaction.status, transaction.id, transaction.amount_in_cents, transaction.currency]
  - name: declined
    outcome: failed
    object: transaction
    set: {data.transaction.status: DECLINED}
  - name: error
    outcome: failed
    object: transaction
    set: {data.transaction.status: ERROR}
  - name: voided
    outcome: reversed
    object: transaction
    set: {data.transaction.status: VOIDED, data.transaction.payment_method_type: CARD, data.transaction.payment_method: {type: CARD, installments: 1}}
  - name: pending
    outcome: pending
    object: transaction
    optional: true

lookup:
  path: /v1/transactions/{id}
  pending: *transaction
  amount: amount_in_cents
  copy: data.transaction
  wrap: data
  optional: true

api: wompi

reads:
  - path: /v1/merchants/{id}
    body:
      data:
        id: 12345
        name: Tienda de Prueba
        public_key: "{id}"
        accepted_currencies: [COP]
        accepted_payment_methods: [CARD, NEQUI, PSE, BANCOLOMBIA_TRANSFER]
        presigned_acceptance: {acceptance_token: test-acceptance, permalink: "https://example.com/terms.pdf", type: END_USER_POLICY}
        presigned_personal_data_auth: {acceptance_token: test-personal-data, permalink: "https://example.com/data.pdf", type: PERSONAL_DATA_AUTH}
      meta: {}

dedupe:
  key: "{field:data.transaction.id} {field:data.transaction.status}"
  advice: the transaction's id together with its status

levels:
  - checks: timing/deadline
    level: should
    why: Wompi's page on events gives no deadline; this one is assumed.

notes:
  - >-
    Neither the reference nor signature.properties itself is signed, so a copy of one event can be aimed at another
    order. Read the transaction back by its id before you mark an order as paid.

assumed:
  - The deadline is 10 seconds.
  - A retry repeats the same bytes, and its documented delay counts from the first attempt.
  - The checksum is in lower case, as the code in Wompi's documentation computes it. Compare it in either case.
  - An event may come while a transaction is still PENDING, and the largest payment is 30,000,000 pesos.
  - The words of the API's errors, and its answer to a void.
