module scission.io/runtime

go 1.26
