# A server behind an existing firewall. scaleway.security-group/www.yaml makes one.
name: shop-1
type: DEV1-S
image: ubuntu_jammy
enableDynamicIp: true
securityGroupId: web
