package llm

import (
	"fmt"
	"net/http"
	"slices"
)

const maxImage = 5 << 20

// NewImage makes an Image of a binary file's bytes, if they are of a kind and a size that models take.
func NewImage(raw string) (Image, error) {
	data := []byte(raw)
	mediaType := http.DetectContentType(data)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return Image{}, fmt.Errorf("this is not UTF-8 text or an image (%s, %d bytes); use a shell command on it", mediaType, len(data))
	}
	if len(data) > maxImage {
		return Image{}, fmt.Errorf("the image is over the limit of %d MiB; make a smaller copy", maxImage>>20)
	}
	return Image{MediaType: mediaType, Data: data}, nil
}
