package main

import (
	"crypto/sha256"
	"image"
	"image/color"
	"image/png"
	"net/http"
)

const cells, cellPixels = 5, 24

// Handler draws a symmetrical avatar, which is always the same for a name.
func Handler(w http.ResponseWriter, r *http.Request) {
	sum := sha256.Sum256([]byte(r.FormValue("name")))
	colors := color.Palette{color.White, color.RGBA{R: sum[29], G: sum[30], B: sum[31], A: 255}}
	avatar := image.NewPaletted(image.Rect(0, 0, cells*cellPixels, cells*cellPixels), colors)
	for index := range avatar.Pix {
		row, column := index/avatar.Stride/cellPixels, index%avatar.Stride/cellPixels
		avatar.Pix[index] = sum[row*cells+min(column, cells-1-column)] & 1
	}
	w.Header().Set("Content-Type", "image/png")
	w.Header().Set("Cache-Control", "public, max-age=86400")
	png.Encode(w, avatar)
}
