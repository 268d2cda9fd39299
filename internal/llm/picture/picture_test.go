package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
)

func encoded(t testing.TB, format string, img image.Image) []byte {
	t.Helper()
	var out bytes.Buffer
	encoders := map[string]func(io.Writer, image.Image) error{
		"png":  (&png.Encoder{CompressionLevel: png.NoCompression}).Encode,
		"bmp":  bmp.Encode,
		"jpeg": func(w io.Writer, img image.Image) error { return jpeg.Encode(w, img, nil) },
		"gif":  func(w io.Writer, img image.Image) error { return gif.Encode(w, img, nil) },
	}
	if err := encoders[format](&out, img); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func gray(width, height int) *image.Gray { return image.NewGray(image.Rect(0, 0, width, height)) }

func TestFit(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 1000, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	tests := []struct {
		from      string
		img       image.Image
		to        string
		size      image.Point
		untouched bool
	}{
		{"png", gray(2000, 10), "png", image.Pt(2000, 10), true},
		{"jpeg", gray(8, 8), "jpeg", image.Pt(8, 8), true},
		{"gif", gray(8, 8), "png", image.Pt(8, 8), false},
		{"bmp", gray(8, 8), "png", image.Pt(8, 8), false},
		{"png", gray(10, 9000), "png", image.Pt(1, 2000), false},
		{"jpeg", gray(4000, 40), "jpeg", image.Pt(2000, 20), false},
		{"png", noise, "jpeg", image.Pt(1000, 1000), false},
	}
	for _, test := range tests {
		data := encoded(t, test.from, test.img)
		got, err := Fit(data)
		if err != nil {
			t.Fatal(err)
		}
		size, format, err := image.DecodeConfig(bytes.NewReader(got.Data))
		if err != nil || format != test.to || got.MediaType != "image/"+test.to || image.Pt(size.Width, size.Height) != test.size ||
			len(got.Data) > MaxBytes || bytes.Equal(got.Data, data) != test.untouched {
			t.Errorf("%s %v became %s (%s) %+v of %d bytes: %v", test.from, test.img.Bounds(), format, got.MediaType, size, len(got.Data), err)
		}
	}
}

func TestShrinkingKeepsThinLines(t *testing.T) {
	for x := 4000; x < 4004; x++ {
		img := gray(8000, 4)
		for y := range 4 {
			img.SetGray(x, y, color.Gray{Y: 255})
		}
		if r, _, _, _ := shrink(img).At(1000, 0).RGBA(); r == 0 {
			t.Errorf("the line at %d vanished", x)
		}
	}
}

func TestFitSaysWhatIsWrong(t *testing.T) {
	for data, want := range map[string]string{
		"":                                   "not a valid",
		"<svg/>":                             "not a valid",
		"GIF89a\xff\xff\xff\xff\x00\x00\x00": "65535x65535 pixels",
		string(encoded(t, "png", gray(3000, 10))[:100]): "damaged",
	} {
		if _, err := Fit([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.10q: got %v, want %q", data, err, want)
		}
	}
}
