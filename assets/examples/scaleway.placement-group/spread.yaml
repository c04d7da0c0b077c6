name: db-spread
policyType: max_availability
policyMode: enforced
