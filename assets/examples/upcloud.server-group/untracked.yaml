# A strict group whose servers join it from elsewhere.
title: brokers
antiAffinityPolicy: strict
trackMembers: false
