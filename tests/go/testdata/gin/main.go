// An app on gin, which the tests run both as a function and natively. The benchmark times its first build.
package main

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
)

func main() {
	router := gin.Default()
	router.LoadHTMLGlob("templates/*")
	router.GET("/page/:name", func(c *gin.Context) { c.HTML(http.StatusOK, "hello.html", c.Param("name")) })
	router.GET("/bind", func(c *gin.Context) {
		var query struct {
			Count int `form:"count" binding:"required,max=5"`
		}
		if err := c.ShouldBindQuery(&query); err != nil {
			c.JSON(http.StatusBadRequest, gin.H{"error": err.Error()})
			return
		}
		c.JSON(http.StatusOK, query)
	})
	router.GET("/events", func(c *gin.Context) {
		numbers := make(chan int)
		go func() {
			defer close(numbers)
			for number := range 3 {
				time.Sleep(100 * time.Millisecond)
				numbers <- number
			}
		}()
		c.Stream(func(io.Writer) bool {
			number, isOpen := <-numbers
			if isOpen {
				c.SSEvent("number", number)
			}
			return isOpen
		})
	})
	router.GET("/endless", func(c *gin.Context) {
		hasLeft := c.Stream(func(io.Writer) bool {
			c.SSEvent("more", "")
			return true
		})
		fmt.Println("the caller has left:", hasLeft)
	})
	router.Run()
}
