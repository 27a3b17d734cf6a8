module scission.io/client

go 1.23
