version: 1
name: mercadopago
summary: Mercado Pago's payment notifications, whose outcome is read from its API

variables:
  ts:
    default: unix-seconds
    choices: [unix-seconds, unix-milliseconds]
    about: The unit of ts. Mercado Pago's documentation shows both.
  window:
    default: 0s
    about: The age limit that your receiver puts on ts, such as 5m. Mercado Pago makes one optional.

signature:
  algorithm: hmac-sha256
  signed: "id:{query:data.id};request-id:{header:x-request-id};ts:{timestamp};"
  omit_missing: ";"
  encoding: hex
  header: x-signature
  prefix: v1=
  separator: ","

timestamp:
  header: x-signature
  prefix: ts=
  separator: ","
  format: ${ts}
  either_unit: true
  window: ${window}
  allow_future: true

headers:
  User-Agent: MercadoPago WebHook v1.0 payment
  x-request-id: "{requestId}"
  x-retry: "{retries}"

query:
  data.id: "{paymentId}"
  type: payment

delivery:
  deadline: 22s
  waits: [15m, 15m, 6h, 48h, 96h, 96h, 96h]
  resign: true
  success: [200, 201]

ids:
  payment: "{digits:12}"
  numeric: true
  event: "{number}"

money:
  currency: ARS
  currencies: [BRL, CLP, COP, MXN, PEN, UYU]
  unit: major
  decimals: {COP: 0}
  usual: 1500
  least: {CLP: 1000, COP: 1000, any: 5}
  most: {any: 30000000}
  fee_percent: 4.1

life:
  partial_refunds: true
  second_payments: by-payer
  mismatches: true
  other_apps: true

fields:
  type: action
  event_id: id
  payment_id: data.id
  times: {date_created: iso-8601-seconds}

objects:
  - name: preference
    id: 44444-{paymentId}
    body:
      id: "{id:preference}"
      additional_info: ""
      auto_return: ""
      back_urls: {success: "", pending: "", failure: ""}
      binary_mode: false
      client_id: "4444400000"
      collector_id: 44444
      date_created: "{created:iso-8601}"
      expires: false
      external_reference: "{reference}"
      items: &items [{id: "", category_id: "", currency_id: "{currency}", description: "", title: Pedido 1042, quantity: 1, unit_price: "{amount}"}]
      marketplace: NONE
      marketplace_fee: 0
      metadata: "{metadata}"
      operation_type: regular_payment
      payer: {name: "", surname: "", email: "", phone: {area_code: "", number: ""}, identification: {type: "", number: ""}, address: {}}
      payment_methods: {excluded_payment_methods: [], excluded_payment_types: [], default_payment_method_id: null, installments: null}
      shipments: {default_shipping_method: null, receiver_address: {}}
      site_id: MLA
      date_of_expiration: null
      expiration_date_from: null
      expiration_date_to: null
      last_updated: null
      notification_url: null
      processing_modes: null
  - name: order
    id: 9{paymentId}
    body:
      id: "{number:order}"
      additional_info: ""
      application_id: null
      cancelled: false
      collector: {id: 44444, email: "", nickname: TIENDADEPRUEBA}
      date_created: "{created:iso-8601}"
      external_reference: "{reference}"
      items: *items
      last_updated: "{created:iso-8601}"
      marketplace: NONE
      notification_url: null
      payer: {id: 55555, email: ""}
      preference_id: "{id:preference}"
      shipments: []
      shipping_cost: 0
      site_id: MLA
      sponsor_id: null
      total_amount: "{amount}"
  - name: refund
    id: "{paymentId}0{refunds}"
    body:
      id: "{number:refund}"
      adjustment_amount: 0
      amount: "{refund}"
      date_created: "{now:iso-8601}"
      metadata: {}
      payment_id: 123456789012
      reason: null
      refund_mode: standard
      source: {id: "44444", name: Tienda de Prueba, type: collector}
      status: approved
      unique_sequence_number: null

body:
  action: payment.updated
  api_version: v1
  data: {id: "123456789012"}
  date_created: "2026-09-21T14:13:20Z"
  id: 1
  live_mode: "{live}"
  type: payment
  user_id: 44444

# Every notification looks the same, so events are named after the status that the lookup then shows.
events:
  - name: created
    outcome: settled
    with: approved
    only: first
    set: {action: payment.created}
    optional: true
  - name: approved
    outcome: settled
    record:
      status: approved
      status_detail: accredited
      authorization_code: "123456"
      date_approved: "{now:iso-8601}"
      fee_details: [{type: mercadopago_fee, amount: "{fee}", fee_payer: collector}]
      money_release_date: "{dayAfter:iso-8601}"
      money_release_status: pending
      transaction_details.net_received_amount: "{net}"
      date_last_updated: &now "{now:iso-8601}"
    variants:
      - default
      - name: created
        about: as payment.created, for a payment that is approved at once
        set: {action: payment.created}
  - name: rejected
    outcome: failed
    record: {status: rejected, status_detail: cc_rejected_bad_filled_date, date_last_updated: *now}
  - name: refunded
    outcome: reversed
    record:
      status: "{ifWhole:refunded/approved}"
      status_detail: "{ifWhole:refunded/partially_refunded}"
      transaction_amount_refunded: "{refunded}"
      date_last_updated: *now
  - name: cancelled
    outcome: expired
    record: {status: cancelled, status_detail: expired, date_last_updated: *now}
  - name: pending
    outcome: pending
    set: {action: payment.created}
    record: {status: pending, status_detail: pending_waiting_payment, date_last_updated: *now}
    optional: true
  - name: in_process
    outcome: pending
    set: {action: payment.created}
    record: {status: in_process, status_detail: pending_contingency, date_last_updated: *now}
    optional: true
  - name: in_mediation
    outcome: disputed
    record: {status: in_mediation, status_detail: pending, date_last_updated: *now}
    optional: true
  - name: approved_again
    outcome: dispute-won
    record: {status: approved, status_detail: accredited, date_last_updated: *now}
    optional: true
  - name: charged_back
    outcome: dispute-lost
    record: {status: charged_back, status_detail: settled, date_last_updated: *now}
    optional: true

lookup:
  path: /v1/payments/{id}
  wins: true
  amount: transaction_amount
  pending:
    id: 123456789012
    status: pending
    status_detail: pending_waiting_payment
    transaction_amount: 1500
    transaction_amount_refunded: 0
    currency_id: "{currency}"
    external_reference: "{reference}"
    description: Pedido 1042
    metadata: "{metadata}"
    live_mode: "{live}"
    additional_info: {}
    binary_mode: false
    captured: true
    card:
      id: null
      cardholder: {name: Cliente de Prueba, identification: {type: DNI, number: "12345678"}}
      date_created: "{created:iso-8601}"
      date_last_updated: "{created:iso-8601}"
      expiration_month: 11
      expiration_year: 2099
      first_six_digits: "450995"
      last_four_digits: "3704"
    charges_details: []
    collector_id: 44444
    coupon_amount: 0
    date_created: "{created:iso-8601}"
    date_last_updated: "{created:iso-8601}"
    fee_details: []
    installments: 1
    issuer_id: "1"
    operation_type: regular_payment
    order: {}
    payer:
      id: "55555"
      email: cliente@example.com
      entity_type: null
      first_name: null
      identification: {type: DNI, number: "12345678"}
      last_name: null
      phone: {area_code: null, extension: null, number: null}
      type: null
    payment_method: {id: visa, issuer_id: "1", type: credit_card}
    payment_method_id: visa
    payment_type_id: credit_card
    point_of_interaction: {type: UNSPECIFIED}
    processing_mode: aggregator
    refunds: []
    shipping_amount: 0
    taxes_amount: 0
    transaction_details:
      installment_amount: "{amount}"
      net_received_amount: 0
      overpaid_amount: 0
      total_paid_amount: "{amount}"
      acquirer_reference: null
      external_resource_url: null
      financial_institution: null
      payable_deferral_period: null
      payment_method_reference_id: null
    authorization_code: null
    call_for_authorize_id: null
    corporation_id: null
    counter_currency: null
    date_approved: null
    date_of_expiration: null
    deduction_schema: null
    differential_pricing_id: null
    integrator_id: null
    merchant_account_id: null
    merchant_number: null
    money_release_date: null
    money_release_schema: null
    money_release_status: null
    notification_url: null
    platform_id: null
    pos_id: null
    sponsor_id: null
    statement_descriptor: null
    store_id: null

api: mercadopago

reads:
  - path: /users/me
    body: {id: 44444, nickname: TIENDADEPRUEBA, first_name: Tienda, last_name: de Prueba, email: tienda@example.com, country_id: AR, site_id: MLA}

dedupe:
  advice: the payment's id together with the status and the refunded sum that you read back

notes:
  - >-
    A notification has no outcome. Take the payment's id from data.id in the query, which is signed, and read
    GET /v1/payments/{id}. During a run, paydrill answers that at the address in --listen.
  - >-
    Mercado Pago's documentation and SDKs disagree on whether ts is in seconds or milliseconds. This run sent ${ts};
    if your receiver limits its age, accept both, and try the other with --var ts=….

assumed:
  - ts is in ${ts}.
  - A retry has a new x-request-id, ts and signature.
  - The first three attempts are 15 minutes apart, the later documented delays are waits, and each attempt has 22 seconds.
  - A payment is by card unless the app says otherwise, and the account is in Argentina.
  - A dispute is of the whole amount. It goes from in_mediation back to approved when it is won, or to charged_back when it is lost.
  - The fee is 4.1%, and a payment is from 5 (1000 in CLP and COP) to 30,000,000.
  - The status_detail of refunded and cancelled payments, and the words of the API's errors.
