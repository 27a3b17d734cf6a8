module scission.io/plan

go 1.26

require golang.org/x/mod v0.0.0

// `cargo xtask` copies the one that comes with the pinned Go here, so it is the one that `go` itself uses.
replace golang.org/x/mod => ../mod
