# User data is in place before the first boot.
name: worker-1
type: DEV1-S
image: ubuntu_jammy
userData:
  queue: invoices
  cloud-init: |
    #cloud-config
    packages: [htop]
