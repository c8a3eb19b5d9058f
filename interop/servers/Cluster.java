import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

/** Runs HDFS in the working folder, and writes its clients' configuration there. Arguments: name service, standby port, active port. */
public class Cluster {
  public static void main(String[] args) throws Exception {
    String service = args[0];
    Configuration server = new HdfsConfiguration();
    server.setLong("dfs.blocksize", 1 << 20);
    MiniDFSNNTopology topology = new MiniDFSNNTopology().addNameservice(new MiniDFSNNTopology.NSConf(service)
        .addNN(new MiniDFSNNTopology.NNConf("standby").setIpcPort(Integer.parseInt(args[1])))
        .addNN(new MiniDFSNNTopology.NNConf("active").setIpcPort(Integer.parseInt(args[2]))));
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(server, Path.of("data").toAbsolutePath().toFile()).nnTopology(topology).build();
    cluster.transitionToActive(1);
    cluster.waitActive();

    Configuration client = new Configuration(false);
    client.set("fs.defaultFS", "hdfs://" + service);
    client.set("dfs.nameservices", service);
    client.set("dfs.ha.namenodes." + service, "standby,active");
    client.set("dfs.namenode.rpc-address." + service + ".standby", "127.0.0.1:" + args[1]);
    client.set("dfs.namenode.rpc-address." + service + ".active", "127.0.0.1:" + args[2]);
    try (var file = Files.newOutputStream(Path.of("hdfs-site.xml"))) {
      client.writeXml(file);
    }
    Files.createFile(Path.of("ready"));

    while (!Files.exists(Path.of("fail-over"))) {
      Thread.sleep(50);
    }
    cluster.transitionToStandby(1);
    cluster.transitionToActive(0);
    Files.createFile(Path.of("failed-over"));
    Thread.currentThread().join();
  }
}
