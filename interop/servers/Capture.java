import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.util.Properties;

/** Runs Debezium with the properties that are its arguments, and prints each message: the key, a tab, and the value. */
public class Capture {
    public static void main(String[] args) {
        Properties properties = new Properties();
        for (String arg : args) {
            String[] pair = arg.split("=", 2);
            properties.setProperty(pair[0], pair[1]);
        }
        DebeziumEngine.create(Json.class).using(properties)
            .notifying(event -> System.out.println(event.key() + "\t" + (event.value() == null ? "" : event.value())))
            .using((success, message, error) -> {
                System.err.println(message);
                System.exit(1);
            })
            .build().run();
    }
}
