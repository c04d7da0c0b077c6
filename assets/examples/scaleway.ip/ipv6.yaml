# An IPv6 prefix for a server that has none.
type: routed_ipv6
serverId: batch-1
tags: [batch]
