module example.test/orders

go 1.26

require scission.io/client v0.0.0-00010101000000-000000000000

// This directory is not uploaded, so the builder uses its own copy.
replace scission.io/client => ../../../clients/go
