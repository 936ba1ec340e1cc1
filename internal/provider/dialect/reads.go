package dialect

import (
	"net/http"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/provider/books"
)

// Read is a route that a profile declares. It shows an Object of a payment, or else a sample.
type Read struct {
	// Path may hold {id}, which the sample has as {paymentId}.
	Path   string
	Object string
	Sample []byte
}

// Route serves the read.
func (r Read) Route() Route {
	return Route{Pattern: "GET " + r.Path, Books: func(store Store, call Call) (Reply, error) {
		id := call.PathValue("id")
		if r.Object == "" {
			return Reply{Status: http.StatusOK, Body: r.filled(call.Provider, id)}, nil
		}
		entry, err := store.Find(id)
		if err != nil {
			return Reply{}, err
		}
		moments := []books.Payment{entry.Payment}
		if object, _ := call.Provider.Object(r.Object); object.ID.Uses("refunds") {
			moments = Refunds(entry.Payment)
		}
		for _, payment := range moments {
			if call.Provider.ObjectID(r.Object, payment) == id {
				return Reply{Status: http.StatusOK, Body: call.Provider.Shown(r.Object, payment)}, nil
			}
		}
		return Reply{}, NoSuch(r.Object, id)
	}}
}

func (r Read) filled(provider *Provider, id string) []byte {
	return provider.FillHoles(r.Sample, provider.NewPayment(id, "", ""), time.Now())
}

// Sample returns what the profile's reads show for an id in a folder such as /v1/prices/.
// One that is declared for that very id comes first.
func (p *Provider) Sample(folder, id string) ([]byte, error) {
	for _, path := range []string{folder + id, folder + "{id}"} {
		if at := slices.IndexFunc(p.API.Reads, func(read Read) bool { return read.Path == path && read.Object == "" }); at >= 0 {
			return p.API.Reads[at].filled(p, id), nil
		}
	}
	return nil, Unmodelled("GET %s{id}", folder)
}
