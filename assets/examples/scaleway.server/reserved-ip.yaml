# A reserved IPv4 address and a new IPv6 prefix. The image may also be given by its id.
name: edge-1
type: DEV1-S
image: debian_bookworm
tags: [edge, public]
ipId: 192.0.2.6
enableIpv6: true
securityGroupId: web
