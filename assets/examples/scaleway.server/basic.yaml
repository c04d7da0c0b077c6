# A small server at an address that is already reserved.
type: DEV1-S
image: ubuntu_jammy
ipId: 192.0.2.6
