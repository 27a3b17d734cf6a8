module example.test/handlers

go 1.26
