// Package picture puts an image into a form that every model provider accepts.
package picture

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // Converted, since not every provider takes it.
	"image/jpeg"
	"image/png"

	_ "golang.org/x/image/bmp" // Converted too.
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // Passed through.

	"github.com/host/host/internal/tool"
)

// MaxBytes is the size of the largest image that [Fit] returns. In base64 it
// stays under 5 MB.
const MaxBytes = 3_700_000

const (
	maxSide   = 2000
	maxPixels = 50_000_000 // Bounds the memory that decoding takes.
)

// Fit returns data as a PNG, JPEG or WebP that is small enough, labelled by
// what its bytes are. Data that needs no change is not decoded or copied.
func Fit(data []byte) (tool.Image, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil || size.Width <= 0 || size.Height <= 0:
		return tool.Image{}, errors.New("it is not a valid PNG, JPEG, WebP, GIF or BMP")
	case int64(size.Width)*int64(size.Height) > maxPixels:
		return tool.Image{}, fmt.Errorf("%dx%d pixels is too large", size.Width, size.Height)
	case (format == "png" || format == "jpeg" || format == "webp") && max(size.Width, size.Height) <= maxSide && len(data) <= MaxBytes:
		return tool.Image{MediaType: "image/" + format, Data: data}, nil
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return tool.Image{}, fmt.Errorf("it is damaged: %w", err)
	}
	return encode(shrink(img), format == "jpeg")
}

// shrink fits img into maxSide. It at most halves it in each pass, so that the
// fast scaler skips no pixel and text stays legible.
func shrink(img image.Image) image.Image {
	for {
		size := img.Bounds().Size()
		side := max(size.X, size.Y)
		if side <= maxSide {
			return img
		}
		target := max(maxSide, side/2)
		smaller := image.NewRGBA(image.Rect(0, 0, max(size.X*target/side, 1), max(size.Y*target/side, 1)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Bounds(), img, img.Bounds(), draw.Src, nil)
		img = smaller
	}
}

func encode(img image.Image, photo bool) (tool.Image, error) {
	var out bytes.Buffer
	if !photo {
		err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
		if err == nil && out.Len() <= MaxBytes {
			return tool.Image{MediaType: "image/png", Data: out.Bytes()}, nil
		}
	}
	opaque := image.NewRGBA(img.Bounds()) // JPEG would turn what is transparent black.
	draw.Draw(opaque, opaque.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Bounds(), img, img.Bounds().Min, draw.Over)
	for _, quality := range []int{85, 50} {
		out.Reset()
		if err := jpeg.Encode(&out, opaque, &jpeg.Options{Quality: quality}); err == nil && out.Len() <= MaxBytes {
			return tool.Image{MediaType: "image/jpeg", Data: out.Bytes()}, nil
		}
	}
	return tool.Image{}, errors.New("it could not be made small enough")
}

// URL returns an image as a data URL.
func URL(img tool.Image) string {
	return "data:" + img.MediaType + ";base64," + base64.StdEncoding.EncodeToString(img.Data)
}
