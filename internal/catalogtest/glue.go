package catalogtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/glue/types"
)

// Glue speaks the part of Glue's protocol that the adapter uses, with its limits on batches, and small pages.
type Glue struct {
	// URL is the endpoint, on 127.0.0.1.
	URL string

	mu        sync.Mutex
	databases map[string]bool
	tables    map[string]*glueTable
	refused   string
}

type glueTable struct {
	*types.TableInput
	partitions []types.PartitionInput
}

type glueRequest struct {
	Name, DatabaseName, TableName, NextToken string
	DatabaseInput                            types.DatabaseInput
	TableInput                               *types.TableInput
	PartitionInputList, PartitionsToDelete   []types.PartitionInput
	Entries                                  []types.BatchUpdatePartitionRequestEntry
}

type object = map[string]any

const notFound, exists = "EntityNotFoundException", "AlreadyExistsException"

// ServeGlue serves an empty catalog until the test ends.
func ServeGlue(t testing.TB) *Glue {
	g := &Glue{databases: map[string]bool{}, tables: map[string]*glueTable{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request glueRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		reply, fault := g.answer(strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AWSGlue."), request)
		if fault != "" {
			w.WriteHeader(http.StatusBadRequest)
			reply = object{"__type": fault}
		}
		_ = json.NewEncoder(w).Encode(reply) // the client notices
	}))
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

// Refuse makes each write of a partition with this first value fail, inside a successful reply.
func (g *Glue) Refuse(value string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refused = value
}

// Inspect gives the use of a stored table, by its qualified name.
func (g *Glue) Inspect(name string, use func(*types.TableInput, []types.PartitionInput)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	use(g.tables[name].TableInput, g.tables[name].partitions)
}

func (g *Glue) answer(operation string, r glueRequest) (_ object, fault string) {
	name := r.DatabaseName + "." + r.Name + r.TableName
	if r.TableInput != nil {
		name += *r.TableInput.Name
	}
	switch t := g.tables[name]; {
	case operation == "CreateDatabase":
		g.databases[*r.DatabaseInput.Name] = true
	case operation == "GetDatabase" && g.databases[r.Name]:
	case operation == "CreateTable" && t != nil:
		return nil, exists
	case operation == "CreateTable" && g.databases[r.DatabaseName]:
		g.tables[name] = &glueTable{TableInput: r.TableInput}
	case t == nil:
		return nil, notFound
	case operation == "GetTable":
		return object{"Table": t.TableInput}, ""
	case operation == "UpdateTable":
		t.TableInput = r.TableInput
	case operation == "GetPartitions":
		from, _ := strconv.Atoi(r.NextToken)
		if to := from + 70; to < len(t.partitions) {
			return object{"Partitions": t.partitions[from:to], "NextToken": fmt.Sprint(to)}, ""
		}
		return object{"Partitions": t.partitions[from:]}, ""
	case len(r.PartitionInputList) > 100 || len(r.Entries) > 100 || len(r.PartitionsToDelete) > 25:
		return nil, "ValidationException"
	default:
		return g.batch(operation, t, r), ""
	}
	return object{}, ""
}

func (g *Glue) batch(operation string, t *glueTable, r glueRequest) object {
	partitions, faults := slices.Concat(r.PartitionInputList, r.PartitionsToDelete), []object{}
	for _, entry := range r.Entries {
		partitions = append(partitions, *entry.PartitionInput)
	}
	for _, p := range partitions {
		fail := func(code string) {
			faults = append(faults, object{"PartitionValues": p.Values, "PartitionValueList": p.Values, "ErrorDetail": object{"ErrorCode": code}})
		}
		switch at := slices.IndexFunc(t.partitions, func(other types.PartitionInput) bool { return slices.Equal(p.Values, other.Values) }); {
		case p.Values[0] == g.refused:
			fail("InternalServiceException")
		case operation == "BatchCreatePartition" && at >= 0:
			fail(exists)
		case operation == "BatchCreatePartition":
			t.partitions = append(t.partitions, p)
		case at < 0:
			fail(notFound)
		case operation == "BatchUpdatePartition":
			t.partitions[at] = p
		default:
			t.partitions = slices.Delete(t.partitions, at, at+1)
		}
	}
	return object{"Errors": faults}
}
