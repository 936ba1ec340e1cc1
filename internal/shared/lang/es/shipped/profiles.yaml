# The prose in internal/provider/profile/shipped. A %s stands for a ${variable}, and a text may have one.
"The deadline is 10 seconds.": "El plazo de respuesta es de 10 segundos."

# mercadopago
"Mercado Pago's payment notifications, whose outcome is read from its API": "notificaciones de pago de Mercado Pago, cuyo resultado se consulta en su API"
"as payment.created, for a payment that is approved at once": "como payment.created, para un pago que se aprueba de inmediato"
"the payment's id together with the status that you read back, since the notification's id is not signed": "el id del pago junto con el status consultado (el id de la notificación no va firmado)"
"A notification has no outcome. Take the payment's id from data.id in the query, which is signed, and read GET /v1/payments/{id}. To test that, pass --listen and point your receiver's API base at it.": "Una notificación no trae el resultado. Tome el id del pago del parámetro data.id de la URL, que va firmado, y consulte GET /v1/payments/{id}. Para probarlo, use --listen y apunte allí la URL base de la API en su receptor."
"Mercado Pago's documentation and SDKs disagree on whether ts is in seconds or milliseconds. This run sent %s; if your receiver limits its age, accept both, and try the other with --var ts=….": "La documentación y los SDK de Mercado Pago no coinciden en si ts va en segundos o en milisegundos. Esta ejecución envió %s; si su receptor limita la antigüedad, acepte ambas unidades y pruebe la otra con --var ts=…."
"ts is in %s.": "ts va en %s."
"A retry has a new x-request-id, ts and signature.": "Cada reintento lleva un x-request-id, un ts y una firma nuevos."
"The documented delays between retries are waits, not times since the first attempt, and each attempt has 22 seconds.": "Las demoras documentadas son esperas entre reintentos, no tiempos desde el primer intento, y cada intento tiene un plazo de 22 segundos."
"The lookup holds only the commonly read fields, with the payment's id as external_reference.": "La consulta solo trae los campos de uso común, con el id del pago como external_reference."
"The status_detail of refunded and cancelled payments, and the shape of the lookup's errors.": "El status_detail de los pagos reembolsados y cancelados, y la estructura de los errores de la consulta."

# standard-webhooks
"Any sender that follows the Standard Webhooks specification, with a shared secret": "cualquier emisor que siga la especificación Standard Webhooks, con un secreto compartido"
"everything under data, and the type's name": "todo el contenido de data y el nombre del tipo"
"the webhook-id header": "el encabezado webhook-id"
"The specification only recommends a deadline.": "La especificación solo recomienda un plazo de respuesta."
"The specification defines no payment events, so their types and data are ours.": "La especificación no define eventos de pago, así que sus tipos y sus datos son de paydrill."
"The window is 5 minutes either way, as in the specification's Go library.": "El margen es de 5 minutos en ambos sentidos, como en la librería de Go de la especificación."
"The deadline is 15 seconds, and retries follow the specification's example, without jitter.": "El plazo de respuesta es de 15 segundos, y los reintentos siguen el ejemplo de la especificación, sin jitter."
"After a rotation the old secret signs too, for 24 hours.": "Después de una rotación también se firma con el secreto anterior, durante 24 horas."

# stripe
"Stripe's snapshot events for a PaymentIntent": "eventos snapshot de Stripe para un PaymentIntent"
"with a null description": "con description en null"
"the event's id": "el id del evento"
"Stripe publishes no deadline; this one is assumed.": "Stripe no publica un plazo de respuesta; este es un supuesto."
"Events carry api_version %s. If your Stripe library expects another release and refuses them, pass --var api_version=ITS_VERSION.": "Los eventos llevan api_version %s. Si su librería de Stripe espera otra versión y los rechaza, use --var api_version=ESA_VERSION."
"The waits between retries. Stripe says only that they back off for up to three days.": "Las esperas entre reintentos. Stripe solo dice que van aumentando, durante un máximo de tres días."
"Bodies hold the commonly read fields of each object, not all of them.": "Los cuerpos traen los campos de uso común de cada objeto, no todos."
"A full refund stands for reversed, and a cancellation with the reason expired for expired.": "Un reembolso total equivale a reversed, y una cancelación con el motivo expired, a expired."
"The shape of the lookup's errors.": "La estructura de los errores de la consulta."

# wompi
"Wompi's transaction events in Colombia": "eventos de transacciones de Wompi en Colombia"
"with another list of signed properties, which Wompi says may change with any event": "con otra lista de propiedades firmadas, que según Wompi puede cambiar en cualquier evento"
"this particular list": "esta lista en particular"
"the transaction's id together with its status": "el id de la transacción junto con su status"
"Wompi's page on events gives no deadline; this one is assumed.": "La página de eventos de Wompi no indica un plazo de respuesta; este es un supuesto."
"Neither the reference nor signature.properties itself is signed, so a copy of one event can be aimed at another order. Read the transaction back by its id before you mark an order as paid.": "Ni reference ni la propia lista signature.properties van firmadas, así que la copia de un evento se puede dirigir a otro pedido. Consulte la transacción por su id antes de marcar un pedido como pagado."
"A retry repeats the same bytes, and its documented delay counts from the first attempt.": "Un reintento repite los mismos bytes, y su demora documentada se cuenta desde el primer intento."
"The checksum is in lower case, as the code in Wompi's documentation computes it. Compare it in either case.": "El checksum va en minúsculas, como lo calcula el código de la documentación de Wompi. Compárelo sin distinguir mayúsculas."
"A transaction's reference is the same as its id.": "El campo reference de una transacción es igual a su id."
"The lookup answers with the transaction under data, and the shape of its errors.": "Que la consulta devuelve la transacción dentro de data, y la estructura de sus errores."
