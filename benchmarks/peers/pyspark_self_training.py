"""The main job in Spark MLlib. Arguments: the pool, the labelled rows, and the Parquet folder to write."""

import sys

from pyspark.ml import Pipeline
from pyspark.ml.classification import NaiveBayes
from pyspark.ml.feature import CountVectorizer, RegexTokenizer, StringIndexer
from pyspark.ml.functions import vector_to_array
from pyspark.sql import SparkSession, functions

builder = SparkSession.builder.master("local[*]").config("spark.driver.memory", "2g").config("spark.ui.enabled", False)
spark = builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1").getOrCreate()
pool, labelled = map(spark.read.parquet, sys.argv[1:3])
words = RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+")
encoder = Pipeline(stages=[words, CountVectorizer(inputCol="words", outputCol="features", minDF=3)]).fit(pool)
pool = encoder.transform(pool).select("id", "features").cache()
labelled = StringIndexer(inputCol="label", outputCol="class").fit(labelled).transform(encoder.transform(labelled))
labelled = training = labelled.select("features", "class").cache()

confidence = functions.array_max(vector_to_array("probability"))
for _ in range(10):
    scored = NaiveBayes(labelCol="class", smoothing=0.03).fit(training).transform(pool)
    training = labelled.union(scored.where(confidence > 0.75).select("features", "prediction"))
scored.select("id", "prediction", confidence.alias("confidence")).write.parquet(sys.argv[3])
