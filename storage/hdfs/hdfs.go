// Package hdfs opens tables on the Hadoop Distributed File System, with no JVM:
//
//	loc, err := storage.Open(ctx, "hdfs://namenode:8020/warehouse/orders", hdfs.Opener{})
//
// In place of a host, a URL can have a name service of Hadoop's configuration, or
// nothing, as in hdfs:///warehouse/orders, which stands for its fs.defaultFS.
//
// A context that ends stops a call between requests. A request to a node that is silent runs on until it times out.
package hdfs

import (
	"context"
	"fmt"
	"net/url"
	"sync"

	"github.com/colinmarc/hdfs/v2"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/internal/paths"
)

// Opener opens hdfs URLs. On a secure cluster it logs in with the delegation token in
// HADOOP_TOKEN_FILE_LOCATION, or else with the Kerberos ticket that kinit left.
type Opener struct {
	// ConfDir is the folder of core-site.xml and hdfs-site.xml. The default is the first that
	// has them of HADOOP_CONF_DIR, the one beneath HADOOP_HOME, and /etc/hadoop/conf.
	ConfDir string
	// User is whom to act as on a cluster that is not secure. The default is HADOOP_USER_NAME, or else the process's user.
	User string
	// Configure, if not nil, has the last word on the client's options. It can set a KerberosClient that has a keytab.
	Configure func(*hdfs.ClientOptions)
}

// Schemes implements [storage.Opener].
func (Opener) Schemes() []string { return []string{"hdfs"} }

// Open implements [storage.Opener]. It connects to a name node.
func (o Opener) Open(ctx context.Context, u *url.URL) (storage.Location, error) {
	root, _, err := paths.Parse(u)
	if err != nil {
		return storage.Location{}, err
	}
	if u.User != nil {
		return storage.Location{}, errs.New(errs.Invalid, "the table's hdfs URL names a user: set HADOOP_USER_NAME")
	}
	cluster, err := findCluster(o.ConfDir, u.Host)
	if err != nil {
		return storage.Location{}, err
	}
	options, err := o.clientOptions(cluster)
	if err != nil {
		return storage.Location{}, err
	}
	if err := ctx.Err(); err != nil {
		return storage.Location{}, err
	}
	d := &driver{root: "/" + root, cluster: cluster}
	if err := d.connect(options); err != nil {
		return storage.Location{}, fmt.Errorf("connecting to hdfs://%s: %w", cluster.name, err)
	}
	return storage.Location{Driver: d, URI: paths.URI("hdfs", cluster.name, root)}, nil
}

func (d *driver) connect(options hdfs.ClientOptions) (err error) {
	if d.client, err = hdfs.NewClient(options); err != nil {
		return err
	}
	d.close = sync.OnceValue(d.client.Close) // a second call would panic
	// The client would fetch these on first use, without a lock.
	if d.defaults, err = d.client.ServerDefaults(); err == nil {
		d.renamer, err = newRenamer(d.client)
	}
	if err != nil {
		_ = d.close()
	}
	return err
}
