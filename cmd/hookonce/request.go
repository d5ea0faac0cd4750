package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/hookonce/hookonce/receiver/provider"
)

// readRequest makes a webhook of the body in a file, or with - on standard input.
func readRequest(cmd *cobra.Command, path string) (request *provider.Request, err error) {
	request = &provider.Request{Method: http.MethodPost, Header: http.Header{}}
	if path == "-" {
		request.Body, err = io.ReadAll(cmd.InOrStdin())
	} else {
		request.Body, err = os.ReadFile(path)
	}
	return request, err
}

func addHeaderFlag(cmd *cobra.Command, lines *[]string) {
	cmd.Flags().StringArrayVarP(lines, "header", "H", nil, "give the event a header, as `'Name: value'`; may be repeated")
}

// setHeaders replaces the headers that the lines name.
func setHeaders(header http.Header, lines []string) error {
	given := http.Header{}
	for i, line := range lines {
		name, value, found := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("--header number %d is not of the form 'Name: value'", i+1)
		}
		given.Add(name, strings.TrimSpace(value))
	}
	maps.Copy(header, given)
	return nil
}
