"""Benchmarks and experiments. They use only the public interface of svmopt."""
