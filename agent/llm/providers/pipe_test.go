package providers

import (
	"context"
	"io"
	"net/http"
	"sync"
)

// A pipeTransport streams a handler's response in memory, where a test's fake clock can see it wait.
type pipeTransport http.HandlerFunc

type pipeResponse struct {
	*io.PipeWriter
	resp    *http.Response
	once    sync.Once
	started chan struct{}
}

func (w *pipeResponse) Header() http.Header { return w.resp.Header }

func (w *pipeResponse) WriteHeader(status int) {
	w.once.Do(func() {
		w.resp.StatusCode = status
		close(w.started)
	})
}

func (w *pipeResponse) Write(data []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.PipeWriter.Write(data)
}

func (handler pipeTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	body, writer := io.Pipe()
	w := &pipeResponse{PipeWriter: writer, resp: &http.Response{Header: http.Header{}, Body: body}, started: make(chan struct{})}
	context.AfterFunc(req.Context(), func() { writer.CloseWithError(context.Canceled) })
	go func() {
		handler(w, req)
		writer.CloseWithError(req.Context().Err())
	}()
	<-w.started
	return w.resp, nil
}
