package main

var Handler = undefined
