# What a report costs to read, up to its limit of 1 MB.
e2e repro::cost::full
