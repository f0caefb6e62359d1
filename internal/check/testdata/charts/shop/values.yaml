workers: 2
secretLength: 16
options: {}
backup:
  enabled: false
mail:
  host: ${MAIL_HOST}
