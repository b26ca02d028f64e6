package fidelity

import (
	"testing"

	. "github.com/onsi/gomega"
)

const document = `{"openapi":"3.1.0","paths":{
	"/session/{id}":{"get":{"operationId":"get","responses":{"200":{"content":{"application/json":{"schema":{"$ref":"#/components/schemas/Session"}}}}}}},
	"/session/status":{"get":{"operationId":"status","responses":{}}}},
	"components":{"schemas":{"Session":{"type":"object","required":["title"]}}}}`

func TestAnswersAreValidated(t *testing.T) {
	g := NewWithT(t)
	contract, err := parseContract(document)
	g.Expect(err).NotTo(HaveOccurred())
	answer := func(path, body string) []exchange {
		return []exchange{{method: "GET", path: path, status: 200, body: []byte(body)}}
	}
	good, bad := answer("/session/ses_1?x=1", `{"title":"t"}`), answer("/session/ses_1?x=1", `{}`)

	g.Expect(contract.validate(good, good)).To(BeEmpty())
	g.Expect(contract.validate(good, bad)).To(ConsistOf(And(HaveField("At", "openapi get 200"), HaveField("Fake", ContainSubstring("title")))))
	g.Expect(contract.validate(nil, answer("/session/status", `{}`))).To(BeEmpty(), "a fixed segment beats a parameter")

	differences, shared := contract.validate(bad, bad)
	g.Expect(differences).To(BeEmpty())
	g.Expect(shared).To(ConsistOf("get 200"))
}

func TestAPageIsNoDocument(t *testing.T) {
	_, err := parseContract("<!doctype html>")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("no OpenAPI document")))
}
