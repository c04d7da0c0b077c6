# The web for everyone, SSH for the office, and no way out to one internal range.
name: www
inboundDefaultPolicy: drop
inboundRules:
  - { action: accept, port: 22, ip: 198.51.100.7 }
  - { action: accept, port: 80 }
  - { action: accept, port: 443 }
  - { action: accept, protocol: UDP, portRange: 60000-61000 }
outboundRules:
  - { action: drop, protocol: ANY, ipRange: 10.30.0.0/24 }
