// An app on echo and godotenv, which the tests run both as a function and natively.
package main

import (
	"log"
	"net/http"
	"os"

	"github.com/joho/godotenv"
	"github.com/labstack/echo"
)

func main() {
	if err := godotenv.Load(); err != nil {
		log.Fatal(err)
	}
	app := echo.New()
	app.GET("/greet/:name", func(c echo.Context) error {
		return c.JSON(http.StatusOK, []string{os.Getenv("GREETING"), os.Getenv("PORT"), c.Param("name")})
	})
	log.Fatal(app.Start("127.0.0.1:" + os.Getenv("PORT")))
}
