name: storage
ipv4Subnet: 10.20.0.0/24
