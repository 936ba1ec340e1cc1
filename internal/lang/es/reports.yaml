"Sent": "Enviado"
