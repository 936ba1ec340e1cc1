version: 1
name: stripe
summary: Stripe's snapshot events for Checkout, PaymentIntents, refunds and disputes

variables:
  api_version:
    default: 2026-03-25.dahlia
    about: The api_version of each event. Stripe's Go library refuses one from another release than its own.
    follows: expects API version # as the Go and .NET libraries say it

secret:
  prefix: whsec_ # it is part of the key, which is used as text

signature:
  algorithm: hmac-sha256
  signed: "{timestamp}.{body}"
  encoding: hex
  header: Stripe-Signature
  prefix: v1=
  separator: ","
  overlap: 24h
  decoy: v0=

timestamp:
  header: Stripe-Signature
  prefix: t=
  separator: ","
  format: unix-seconds
  window: 5m
  allow_future: true

headers:
  User-Agent: Stripe/1.0 (+https://stripe.com/docs/webhooks)

delivery:
  deadline: 10s
  waits: [1m, 5m, 30m, 1h, 2h, 4h, 8h, 16h, 32h]
  resign: true

ids:
  payment: pi_{alnum:24}
  event: evt_{alnum:24}

money:
  currency: mxn
  currencies: any
  unit: minor
  decimals: {isk: 2, ugx: 2, mga: 0}
  usual: 1250
  least: {usd: 0.50, eur: 0.50, brl: 0.50, cad: 0.50, gbp: 0.30, mxn: 10, jpy: 50, cop: 3000, pyg: 5000, any: 1000}
  most: {any: 999999.99}
  fee_percent: 3.6

life:
  partial_refunds: true
  succeeds_after_failure: true
  second_payments: by-app
  mismatches: true
  other_apps: true
  twin_events: true

fields:
  type: type
  event_id: id
  payment_id: data.object.id
  object: data.object
  amount: data.object.amount
  text: data.object.description
  times: {created: unix-seconds}
  personal:
    - data.object.receipt_email
    - data.object.billing_details
    - data.object.shipping
    - data.object.client_secret
    - data.object.customer_details
    - data.object.customer_email

objects:
  - name: intent
    id: "{paymentId}"
    body: &intent
      id: "{paymentId}"
      object: payment_intent
      amount: "{amount}"
      amount_capturable: 0
      amount_received: 0
      canceled_at: null
      cancellation_reason: null
      created: "{created:unix-seconds}"
      currency: "{currency}"
      customer: "{customer}"
      description: Pedido 1042
      last_payment_error: null
      latest_charge: null
      livemode: "{live}"
      metadata: "{metadata}"
      payment_method_types: [card]
      receipt_email: null
      status: requires_payment_method
      capture_method: automatic
      client_secret: "{paymentId}_secret_test"
      confirmation_method: automatic
      payment_method_options: {}
      allowed_payment_method_types: null
      application: null
      application_fee_amount: null
      automatic_payment_methods: null
      customer_account: null
      excluded_payment_method_types: null
      managed_payments: null
      next_action: null
      on_behalf_of: null
      payment_method: null
      payment_method_configuration_details: null
      processing: null
      review: null
      setup_future_usage: null
      shipping: null
      statement_descriptor: null
      statement_descriptor_suffix: null
      transfer_data: null
      transfer_group: null
    after:
      pending: {status: processing, latest_charge: "{id:charge}", payment_method: "pm_{paymentId}"}
      settled:
        status: succeeded
        amount_received: "{amount}"
        latest_charge: "{id:charge}"
        last_payment_error: null
        payment_method: pm_{paymentId}
      failed:
        status: requires_payment_method
        latest_charge: "{id:charge}"
        payment_method: null
        last_payment_error: {type: card_error, code: card_declined, decline_code: generic_decline, message: Your card was declined.}
      expired: {status: canceled, canceled_at: "{now:unix-seconds}", cancellation_reason: expired}

  - name: charge
    id: ch_{paymentId}{retry}
    body:
      id: "{id:charge}"
      object: charge
      amount: "{amount}"
      amount_captured: 0
      amount_refunded: 0
      captured: false
      created: "{created:unix-seconds}"
      currency: "{currency}"
      customer: "{customer}"
      description: Pedido 1042
      disputed: false
      failure_code: null
      livemode: "{live}"
      metadata: "{metadata}"
      paid: false
      payment_intent: "{paymentId}"
      refunded: false
      status: pending
      billing_details: &billing
        address: {city: null, country: MX, line1: null, line2: null, postal_code: null, state: null}
        email: cliente@example.com
        name: Cliente de Prueba
        phone: null
        tax_id: null
      calculated_statement_descriptor: PAYDRILL
      fraud_details: {}
      outcome:
        advice_code: null
        network_advice_code: null
        network_decline_code: null
        network_status: approved_by_network
        reason: null
        risk_level: normal
        seller_message: Payment complete.
        type: authorized
      payment_method: pm_{paymentId}
      payment_method_details:
        type: card
        card:
          amount_authorized: "{amount}"
          brand: visa
          checks: &checks {address_line1_check: null, address_postal_code_check: null, cvc_check: pass}
          country: MX
          exp_month: 12
          exp_year: 2099
          fingerprint: paydrill00004242
          funding: credit
          last4: "4242"
          network: visa
          regulated_status: unregulated
          authorization_code: null
          installments: null
          mandate: null
          network_transaction_id: null
          three_d_secure: null
          transaction_link_id: null
          wallet: null
      application: null
      application_fee: null
      application_fee_amount: null
      balance_transaction: null
      failure_balance_transaction: null
      failure_message: null
      on_behalf_of: null
      receipt_email: null
      receipt_number: null
      receipt_url: null
      review: null
      shipping: null
      source_transfer: null
      statement_descriptor: null
      statement_descriptor_suffix: null
      transfer_data: null
      transfer_group: null
    after:
      pending: {captured: true, amount_captured: "{amount}"}
      settled:
        status: succeeded
        paid: true
        captured: true
        amount_captured: "{amount}"
        balance_transaction: txn_{id:charge}
        failure_code: null
        failure_message: null
        outcome.network_status: approved_by_network
        outcome.reason: null
        outcome.seller_message: Payment complete.
        outcome.type: authorized
      failed:
        status: failed
        failure_code: card_declined
        failure_message: Your card was declined.
        outcome.network_status: declined_by_network
        outcome.reason: generic_decline
        outcome.seller_message: The bank did not return any further details with this decline.
        outcome.type: issuer_declined
      reversed: {amount_refunded: "{refunded}", refunded: "{whole}"}
      disputed: {disputed: true}

  - name: session
    id: cs_test_{paymentId}
    body:
      id: "{id:session}"
      object: checkout.session
      amount_total: "{amount}"
      amount_subtotal: "{amount}"
      client_reference_id: "{reference}"
      created: "{created:unix-seconds}"
      currency: "{currency}"
      customer: "{customer}"
      customer_details: null
      customer_email: null
      livemode: "{live}"
      metadata: "{metadata}"
      mode: payment
      payment_intent: "{paymentId}"
      payment_method_types: [card]
      payment_status: unpaid
      status: open
      automatic_tax: {enabled: false, liability: null, provider: null, status: null}
      custom_fields: []
      custom_text: {after_submit: null, shipping_address: null, submit: null, terms_of_service_acceptance: null}
      customer_creation: if_required
      discounts: []
      expires_at: "{dayAfter:unix-seconds}"
      payment_method_collection: if_required
      payment_method_options: {}
      shipping_options: []
      total_details: {amount_discount: 0, amount_shipping: 0, amount_tax: 0}
      ui_mode: hosted_page
      adaptive_pricing: null
      after_expiration: null
      allow_promotion_codes: null
      billing_address_collection: null
      cancel_url: null
      client_secret: null
      collected_information: null
      consent: null
      consent_collection: null
      currency_conversion: null
      customer_account: null
      integration_identifier: null
      invoice: null
      invoice_creation: null
      locale: null
      managed_payments: null
      origin_context: null
      payment_link: null
      payment_method_configuration_details: null
      permissions: null
      recovered_from: null
      saved_payment_method_options: null
      setup_intent: null
      shipping_address_collection: null
      shipping_cost: null
      submit_type: null
      subscription: null
      success_url: null
      url: null
      wallet_options: null
    after:
      pending:
        status: complete
        customer_details: &payer
          address: {city: null, country: MX, line1: null, line2: null, postal_code: null, state: null}
          business_name: null
          email: cliente@example.com
          individual_name: null
          name: Cliente de Prueba
          phone: null
          tax_exempt: none
          tax_ids: []
      settled: {status: complete, payment_status: paid, customer_details: *payer}
      expired: {status: expired}

  - name: refund
    id: re_{paymentId}_{refunds}
    body:
      id: "{id:refund}"
      object: refund
      amount: "{refund}"
      charge: "{id:charge}"
      created: "{now:unix-seconds}"
      currency: "{currency}"
      metadata: {}
      payment_intent: "{paymentId}"
      reason: requested_by_customer
      status: succeeded
      balance_transaction: txn_{id:refund}
      customer: "{customer}"
      customer_account: null
      payment_method: null
      receipt_number: null
      source_transfer_reversal: null
      transfer_reversal: null

  - name: dispute
    id: dp_{paymentId}
    body:
      id: "{id:dispute}"
      object: dispute
      amount: "{amount}"
      charge: "{id:charge}"
      created: "{now:unix-seconds}"
      currency: "{currency}"
      livemode: "{live}"
      metadata: {}
      payment_intent: "{paymentId}"
      reason: fraudulent
      status: needs_response
      balance_transactions: []
      enhanced_eligibility_types: []
      evidence_details: {due_by: "{dayAfter:unix-seconds}", enhanced_eligibility: {}, has_evidence: false, past_due: false, submission_count: 0}
      is_charge_refundable: false
      evidence:
        enhanced_evidence: {}
        access_activity_log: null
        billing_address: null
        cancellation_policy: null
        cancellation_policy_disclosure: null
        cancellation_rebuttal: null
        customer_communication: null
        customer_email_address: null
        customer_name: null
        customer_purchase_ip: null
        customer_signature: null
        duplicate_charge_documentation: null
        duplicate_charge_explanation: null
        duplicate_charge_id: null
        product_description: null
        receipt: null
        refund_policy: null
        refund_policy_disclosure: null
        refund_refusal_explanation: null
        service_date: null
        service_documentation: null
        shipping_address: null
        shipping_carrier: null
        shipping_date: null
        shipping_documentation: null
        shipping_tracking_number: null
        uncategorized_file: null
        uncategorized_text: null
    after:
      dispute-won: {status: won}
      dispute-lost: {status: lost}

  - name: transaction
    id: txn_ch_{paymentId}{retry}
    body:
      id: txn_{id:charge}
      object: balance_transaction
      amount: "{amount}"
      available_on: "{dayAfter:unix-seconds}"
      balance_type: payments
      created: "{created:unix-seconds}"
      currency: "{currency}"
      description: null
      exchange_rate: null
      fee: "{fee}"
      fee_details: [{amount: "{fee}", application: null, currency: "{currency}", description: Stripe processing fees, type: stripe_fee}]
      net: "{net}"
      reporting_category: charge
      source: "{id:charge}"
      status: pending
      type: charge

body:
  id: evt_1
  object: event
  api_version: "${api_version}"
  created: 1790000000
  data: {object: {}}
  livemode: "{live}"
  pending_webhooks: 1
  request: {id: null, idempotency_key: null}
  type: "{event}"

events:
  - name: payment_intent.succeeded
    outcome: settled
    object: intent
    variants:
      - default
      - name: no-description
        about: with a null description
        set: {data.object.description: null}
  - name: charge.succeeded
    outcome: settled
    with: payment_intent.succeeded
    object: charge
    payment_id: &of-intent data.object.payment_intent
    optional: true
  - name: checkout.session.completed
    outcome: settled
    with: payment_intent.succeeded
    only: [checkout, not-after-pending]
    object: session
    payment_id: *of-intent
    optional: true
  - name: checkout.session.async_payment_succeeded
    outcome: settled
    with: payment_intent.succeeded
    only: [checkout, after-pending]
    object: session
    payment_id: *of-intent
    optional: true

  - name: payment_intent.payment_failed
    outcome: failed
    object: intent
  - name: charge.failed
    outcome: failed
    with: payment_intent.payment_failed
    object: charge
    payment_id: *of-intent
    optional: true
  - name: checkout.session.async_payment_failed
    outcome: failed
    with: payment_intent.payment_failed
    only: [checkout, after-pending]
    object: session
    payment_id: *of-intent
    optional: true

  - name: charge.refunded
    outcome: reversed
    object: charge
    payment_id: *of-intent
    record: &unchanged {status: succeeded} # neither a refund nor a dispute changes its PaymentIntent
  - name: refund.created
    outcome: reversed
    with: charge.refunded
    object: refund
    payment_id: *of-intent
    optional: true

  - name: payment_intent.canceled
    outcome: expired
    object: intent
  - name: checkout.session.expired
    outcome: expired
    with: payment_intent.canceled
    only: [checkout, not-after-pending]
    object: session
    payment_id: *of-intent
    optional: true

  - name: payment_intent.processing
    outcome: pending
    object: intent
    optional: true
  - name: checkout.session.completed-unpaid
    type: checkout.session.completed
    outcome: pending
    with: payment_intent.processing
    only: checkout
    object: session
    payment_id: *of-intent
    optional: true

  - name: charge.dispute.created
    outcome: disputed
    object: dispute
    payment_id: *of-intent
    record: *unchanged
    optional: true
  - name: charge.dispute.closed-won
    type: charge.dispute.closed
    outcome: dispute-won
    object: dispute
    payment_id: *of-intent
    record: *unchanged
    optional: true
  - name: charge.dispute.closed-lost
    type: charge.dispute.closed
    outcome: dispute-lost
    object: dispute
    payment_id: *of-intent
    record: *unchanged
    optional: true

lookup:
  path: /v1/payment_intents/{id}
  pending: *intent
  amount: amount
  copy: data.object
  optional: true

api: stripe

# These are made in Stripe's dashboard or in the payer's browser, so any id is taken for one.
reads:
  - path: /v1/account
    body:
      id: acct_paydrill
      object: account
      business_profile: {name: Tienda de Prueba, support_email: null, url: null}
      capabilities: {card_payments: active, transfers: active}
      charges_enabled: true
      country: MX
      default_currency: "{currency}"
      details_submitted: true
      email: tienda@example.com
      payouts_enabled: true
      settings:
        branding: {}
        card_payments: {}
        dashboard: {display_name: Tienda de Prueba, timezone: Etc/UTC}
        payments: {statement_descriptor: PAYDRILL}
      type: standard
  - path: /v1/payment_methods/{id}
    body:
      id: "{id}"
      object: payment_method
      billing_details: *billing
      card:
        brand: visa
        checks: *checks
        country: MX
        display_brand: visa
        exp_month: 12
        exp_year: 2099
        fingerprint: paydrill00004242
        funding: credit
        generated_from: null
        last4: "4242"
        networks: {available: [visa], preferred: null}
        regulated_status: unregulated
        three_d_secure_usage: {supported: true}
        wallet: null
      created: 1790000000
      customer: null
      customer_account: null
      livemode: "{live}"
      metadata: {}
      type: card
  - path: /v1/prices/{id}
    body:
      id: "{id}"
      object: price
      active: true
      billing_scheme: per_unit
      created: 1790000000
      currency: "{currency}"
      livemode: "{live}"
      metadata: {}
      product: prod_paydrill
      tax_behavior: unspecified
      type: one_time
      unit_amount: "{amount}"
      custom_unit_amount: null
      lookup_key: null
      nickname: null
      recurring: null
      tiers_mode: null
      transform_quantity: null
      unit_amount_decimal: null
  - path: /v1/products/{id}
    body:
      id: "{id}"
      object: product
      active: true
      created: 1790000000
      images: []
      livemode: "{live}"
      marketing_features: []
      metadata: {}
      name: Producto de Prueba
      type: service
      updated: 1790000000
      default_price: null
      description: null
      package_dimensions: null
      shippable: null
      tax_code: null
      url: null

dedupe:
  key: "{field:id}"
  advice: both the event's id and the pair of its type and its object's id (with amount_refunded, for charge.refunded)

levels:
  - checks: timing/deadline
    level: should
    why: Stripe publishes no deadline; this one is assumed.

notes:
  - >-
    Events carry api_version ${api_version}. If your Stripe library expects another release and refuses
    them, pass --var api_version=ITS_VERSION.

assumed:
  - The deadline is 10 seconds.
  - The waits between retries. Stripe says only that they back off for up to three days.
  - Objects hold the fields that Stripe's specification requires, as for a card.
  - A cancellation with the reason expired stands for expired.
  - The fee is 3.6%, and the smallest payment in a currency that Stripe lists no minimum for is 1000.
  - A dispute is of the whole amount, and a payment is never refunded before it is disputed.
  - A price that is named by its id costs the usual amount.
