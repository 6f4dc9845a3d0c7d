// Command floor is the least that a program must do to follow pods: it lists them, watches them, and decodes a
// few fields of each with the standard library. It keeps nothing, and exits when the watch ends.
//
// Its arguments are the URL of a namespace's pods, a token and the server's certificate as PEM text.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
)

type pod struct {
	Metadata struct{ Name string }
	Status   struct {
		Conditions []struct{ Type, Status string }
	}
}

func main() {
	if err := follow(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func follow(url, token, certificate string) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(certificate))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	// read decodes each JSON value of a reply into the same variable.
	read := func(query string, into any) error {
		request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, url+query, nil)
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		for stream := json.NewDecoder(response.Body); err == nil; {
			err = stream.Decode(into)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}
	var page struct {
		Metadata struct{ ResourceVersion, Continue string }
		Items    []pod
	}
	for more := true; more; more = page.Metadata.Continue != "" {
		query := "?limit=500&continue=" + page.Metadata.Continue
		page.Metadata.Continue = ""
		if err := read(query, &page); err != nil {
			return err
		}
	}
	return read("?watch=true&resourceVersion="+page.Metadata.ResourceVersion, new(struct{ Object pod }))
}
