module example.test/service

go 1.21

godebug tarinsecurepath=0

require example.test/library v1.0.0

replace example.test/library => ../library
