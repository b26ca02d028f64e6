package api

import (
	"net/http/httptest"
	"strings"
	"testing"
)

func TestARequestFindsItsOperation(t *testing.T) {
	serve := func(any, *Call) (any, error) { return nil, nil }
	table := NewTable("GET /a/active active\nGET /a/{id} get\nPOST /a/{id} post\nGET /files/* read 2.2\n", map[string]Handler[any]{"active": serve, "get": serve}, nil)
	for request, want := range map[string]string{
		"GET /a/active": "active", "GET /a/1": "get 1", "GET /a/1/": "get 1", "POST /a/1": "post 1",
		"HEAD /a/x%2Fy": "get x/y", "GET /files/x/y": "read", "PUT /a/1": "", "GET /b": "",
	} {
		method, path, _ := strings.Cut(request, " ")
		operation, vars := table.match(httptest.NewRequest(method, path, nil))
		if got := strings.TrimSpace(operation + " " + vars["id"]); got != want {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
}
