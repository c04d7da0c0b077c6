# Three servers that are kept on separate hosts where that is possible.
title: caches
antiAffinityPolicy: "yes"
members: [cache-1, cache-2, mail-1]
labels:
  env: prod
  team: platform
  tier: cache
